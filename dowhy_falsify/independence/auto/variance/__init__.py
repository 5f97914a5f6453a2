"""Step three: set the features' products against their variance under independence."""
