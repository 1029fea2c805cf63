"""One module for each study of the analysis. `analysis.suite` lists them."""
