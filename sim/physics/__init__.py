"""The equations, as pure functions on SI arrays with any leading batch axes, and the models that users can replace."""
