"""The command line. Each command imports what it needs, so that ``--help`` is instant."""

import csv
import gc
import sys
import traceback
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from dowhy_falsify import __version__
from dowhy_falsify.errors import InputError

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Exit status 1 means that the graph is wrong, so nothing else may end in it."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            ctx.exit(141)
        except (InputError, OSError) as error:
            raise _BadInput(str(error)) from error
        except KeyboardInterrupt:
            ctx.exit(130)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception:
            traceback.print_exc()
            ctx.exit(70)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Check a causal graph against data."""
    gc.set_threshold(200_000)  # importing DoWhy makes many objects and next to no garbage


def _column_types(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in value for value in values):
        raise click.BadParameter("write it as NAME=numeric, NAME=categorical or NAME=ordinal")
    return {name: kind for name, _, kind in (value.rpartition("=") for value in values)}


def _listed(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[list[str]]:
    return [next(csv.reader([value], skipinitialspace=True)) for value in values]


def _columns(
    ctx: click.Context, param: click.Parameter, values: tuple[str, ...]
) -> dict[str, list[str]] | None:
    if not all("=" in value for value in values):
        raise click.BadParameter("write it as NODE=COLUMN, or NODE=COLUMN,COLUMN,... for dummies")
    nodes, columns = (tuple(value.partition("=")[i] for value in values) for i in (0, 2))
    return dict(zip(nodes, _listed(ctx, param, columns), strict=True)) or None


def _correlated(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[Any]:
    return [group[0] if group == ["roots"] else group for group in _listed(ctx, param, values)]


def _structure(ctx: click.Context, param: click.Parameter, value: Any) -> Any:
    value = (value[0] if len(value) == 1 else list(value) or "auto") if param.multiple else value
    return None if value == "none" else value


def _options(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


_TESTS = click.Choice(["auto", "partial_correlation", "fisher", "kci", "gcm"])
_shared_options = _options(
    click.option("--test", type=_TESTS, default="auto", show_default=True, help="The independence test."),
    click.option("--alpha", type=float, default=0.05, show_default=True, help="The significance level."),
    click.option(
        "--min-strength", type=float, default=0.05, show_default=True, help="Weaker links are negligible."
    ),
    click.option(
        "--type",
        "column_types",
        multiple=True,
        metavar="NAME=KIND",
        callback=_column_types,
        help="Take a column as numeric, categorical or ordinal.",
    ),
    click.option(
        "--cluster", multiple=True, metavar="NAME|none", callback=_structure, help="What groups the rows."
    ),
    click.option(
        "--time", default="auto", metavar="NAME|none", callback=_structure, help="What orders the rows."
    ),
    click.option("--weights", metavar="NAME", help="A column of sampling weights."),
    click.option("--max-lag", type=int, help="Also use values up to this many steps earlier."),
    click.option("--seed", "random_state", type=click.IntRange(0), default=0, show_default=True),
    click.option("--jobs", "n_jobs", type=int, help="Workers; by default one per core."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the summary."),
    click.option("--html", type=_NEW_FILE, help="Also write one self-contained page."),
)
_graph_options = _options(
    click.option("--treatment", metavar="NAME", help="With --outcome, the effect to estimate."),
    click.option("--outcome", metavar="NAME", help="By default the graph's own marks name both."),
    click.option("--latent", multiple=True, metavar="NAME", help="Take a node as unobserved."),
    click.option(
        "--correlated",
        multiple=True,
        metavar="NAME,NAME,...|roots",
        callback=_correlated,
        help="Claim nothing among these.",
    ),
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="NODE=COLUMN,...",
        callback=_columns,
        help="A node's columns.",
    ),
    _shared_options,
)


def _table(ctx: click.Context, param: click.Parameter, path: Path) -> Path:
    if path.suffix.lower() in (".gml", ".dot", ".gv", ".dag", ".dagitty", ".graphml", ".bif", ".mmd"):
        order = (
            "The table comes first."
            if ctx.info_name == "compare"
            else "The graph comes first, and the table second."
        )
        raise click.BadParameter(f"{path} is a graph file. {order}")
    return path


@main.command()
@click.argument("graph", type=_FILE)
@click.argument("data", type=_FILE, callback=_table)
@_graph_options
@click.option("--rule", type=click.Choice(["auto", "paper"]), default="auto", show_default=True)
@click.option("--permutations", "n_permutations", type=int, help="By default up to 1000; -1 for all.")
@click.option("--non-effect", metavar="NAME", help="A known non-effect, to check cause-effect pairs with.")
@click.option("--suggestions", is_flag=True, help="Also list the edges that the data do not support.")
def check(graph: Path, data: Path, alpha: float, as_json: bool, html: Path | None, **options: Any) -> None:
    """Test GRAPH against DATA.

    Exits with 0 if nothing is wrong, 1 if the graph is falsified or contradicted, 2 on bad input, and 3 if
    too little could be tested.
    """
    _check_outputs([html], inputs=[graph, data])
    from dowhy_falsify import falsify_graph

    result = falsify_graph(graph, data, significance_level=alpha, significance_ci=alpha, **options)
    _show(result, as_json, html)
    sys.exit(1 if result.falsified or result.contradicted else 3 * result.too_little_tested)


@main.command()
@click.argument("graph", type=_FILE)
@click.argument("data", type=_FILE, callback=_table)
@_graph_options
def effect(graph: Path, data: Path, as_json: bool, html: Path | None, **options: Any) -> None:
    """Ask whether GRAPH's flaws on DATA matter for one effect.

    Exits with 0 if it is unaffected, 1 if it is at risk or not identified, 2 on bad input, and 3 if too
    little could be tested.
    """
    _check_outputs([html], inputs=[graph, data])
    from dowhy_falsify import check_effect

    _show(result := check_effect(graph, data, **options), as_json, html)
    sys.exit(1 if result.status != "unaffected" else 3 * result.too_little_tested)


@main.command()
@click.argument("data", type=_FILE, callback=_table)
@click.argument("graphs", type=_FILE, nargs=-1, required=True, metavar="GRAPH...")
@_graph_options
def compare(data: Path, graphs: tuple[Path, ...], as_json: bool, html: Path | None, **options: Any) -> None:
    """Rank two or more graphs on DATA.

    Exits with 0 whichever is best, and 2 on bad input.
    """
    _check_outputs([html], inputs=[*graphs, data])
    if len(set(graphs)) < 2:
        raise InputError("Name two or more graph files after the table.")
    from dowhy_falsify import compare_graphs

    distinct = len({path.stem for path in graphs}) == len(graphs)
    named: dict[Any, Path] = {path.stem if distinct else str(path): path for path in graphs}
    _show(compare_graphs(named, data, **options), as_json, html)


@main.command()
@click.argument("graph", type=_FILE)
@click.argument("data", type=_FILE, callback=_table)
@click.option("-o", "--output", type=_NEW_FILE, help="Write the repaired graph, in the suffix's format.")
@_graph_options
@click.option("--require", "required", nargs=2, multiple=True, metavar="CAUSE EFFECT", help="Keep or add it.")
@click.option("--forbid", "forbidden", nargs=2, multiple=True, metavar="CAUSE EFFECT", help="Rule it out.")
@click.option(
    "--tier",
    "tiers",
    multiple=True,
    metavar="NAME,NAME,...",
    callback=_listed,
    help="Nodes of one time. Repeat it, the earliest first.",
)
@click.option("--max-edits", type=click.IntRange(1), default=20, show_default=True)
@click.option(
    "--removals",
    type=click.Choice(["none", "all", "auto"]),
    default="none",
    show_default=True,
    help="Which unsupported edges to remove; auto keeps them if the graph would fall apart.",
)
def repair(
    graph: Path, data: Path, output: Path | None, as_json: bool, html: Path | None, **options: Any
) -> None:
    """Suggest edits that make GRAPH fit DATA.

    Exits with 0 whether or not there are any, and 2 on bad input.
    """
    _check_outputs([output, html], inputs=[graph, data])
    from dowhy_falsify import suggest_repairs, write_graph
    from dowhy_falsify.io.graph_writer import writer_for

    if output is not None:
        writer_for(output)  # an unknown suffix is refused before the work
    result = suggest_repairs(graph, data, **options)
    if output is not None:
        write_graph(result.graph, output)
        click.echo(f"Wrote the repaired graph to {output}.", err=True)
    _show(result, as_json, html)


def _max_parents(ctx: click.Context, param: click.Parameter, value: str) -> int | str | None:
    if value.isdecimal():
        return int(value)
    if value not in ("auto", "all"):
        raise click.BadParameter("write auto, all or a whole number")
    return None if value == "all" else value


@main.command()
@click.argument("data", type=_FILE)
@click.option("--target", required=True, metavar="NAME", help="The column to look around.")
@click.option("--boundary", is_flag=True, help="Find the Markov boundary: the neighbours and the spouses.")
@_shared_options
@click.option(
    "--correction", type=click.Choice(["holm", "bonferroni", "rademacher"]), default="holm", show_default=True
)
@click.option("--statistic", type=click.Choice(["product", "small_sample"]), help="For the Rademacher bound.")
@click.option(
    "--max-parents",
    default="auto",
    show_default=True,
    metavar="[auto|all|N]",
    callback=_max_parents,
    help="The size of the largest conditioning set.",
)
@click.option("--exclude", multiple=True, metavar="NAME", help="Leave a column out.")
def discover(data: Path, boundary: bool, as_json: bool, html: Path | None, **options: Any) -> None:
    """Find a column's neighbours in DATA, with a bound on the chance of any false discovery.

    Exits with 0, whatever is found, and with 2 on bad input.
    """
    _check_outputs([html], inputs=[data])
    from dowhy_falsify import ravel_mb, ravel_pc

    _show((ravel_mb if boundary else ravel_pc)(data, **options), as_json, html)


@main.command()
def example() -> None:
    """Check a right and a wrong graph on simulated data."""
    from dowhy_falsify import falsify_graph
    from dowhy_falsify.simulate import garden_example

    right, wrong, data = garden_example()
    for title, graph in (("The graph that generated the data", right), ("A wrong graph", wrong)):
        click.secho(f"{title}:", bold=True)
        for node in graph:
            if parents := sorted(graph.predecessors(node)):
                click.echo(f"  {', '.join(parents)} -> {node}")
        click.echo(f"\n{falsify_graph(graph, data)}\n")


def _check_outputs(outputs: list[Path | None], inputs: list[Path]) -> None:
    """Refuse before the work, not after it."""
    paths = [path for path in outputs if path is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"Two outputs would be written to {paths[0]}. Name different files.")
    for path in paths:
        if path.exists() and any(path.samefile(source) for source in inputs):
            raise InputError(f"Writing {path} would overwrite an input. Name another file.")
        if not path.parent.is_dir():
            raise InputError(
                f"Cannot write {path}: the folder {path.parent} does not exist. Create it first."
            )


def _show(result: Any, as_json: bool, html: Path | None) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(
        (result.to_json() if as_json else str(result)).encode(encoding, "backslashreplace").decode(encoding)
    )
    if html is not None:
        html.write_text(result.to_html(), encoding="utf-8")
    gc.freeze()  # spares a last sweep of DoWhy's many objects at exit
