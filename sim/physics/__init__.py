"""The equations, as pure functions on SI arrays with any leading batch axes."""
