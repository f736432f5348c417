"""The figures. A drawing function returns a `CaptionedFigure`, or `None` where it does not apply."""
