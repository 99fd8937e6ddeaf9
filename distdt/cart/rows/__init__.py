"""Where training rows live, and the histograms that are counted from them."""
