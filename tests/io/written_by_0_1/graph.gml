graph [
  directed 1
  node [
    id 0
    label "age"
    observed "no"
    no_column 1
  ]
  node [
    id 1
    label "u"
    observed "no"
  ]
  node [
    id 2
    label "dose"
    exposure 1
  ]
  node [
    id 3
    label "blood pressure"
    outcome 1
  ]
  node [
    id 4
    label "say &#34;hi&#34; \ &#233;&#28450;"
  ]
  node [
    id 5
    label "it's 'so'"
  ]
  node [
    id 6
    label "x[t]"
  ]
  node [
    id 7
    label "y ~ x"
  ]
  node [
    id 8
    label "root root"
  ]
  node [
    id 9
    label "graph"
  ]
  node [
    id 10
    label "1"
  ]
  node [
    id 11
    label "shared"
    observed "no"
    implicit 1
  ]
  node [
    id 12
    label "alone"
  ]
  node [
    id 13
    label "blood pressure <-> dose"
    observed "no"
    implicit 1
  ]
  edge [
    source 0
    target 1
  ]
  edge [
    source 1
    target 2
  ]
  edge [
    source 2
    target 3
  ]
  edge [
    source 3
    target 4
  ]
  edge [
    source 4
    target 5
  ]
  edge [
    source 5
    target 6
  ]
  edge [
    source 6
    target 7
  ]
  edge [
    source 7
    target 8
  ]
  edge [
    source 8
    target 9
  ]
  edge [
    source 9
    target 10
  ]
  edge [
    source 11
    target 5
  ]
  edge [
    source 11
    target 4
  ]
  edge [
    source 11
    target 6
  ]
  edge [
    source 13
    target 3
  ]
  edge [
    source 13
    target 2
  ]
]
