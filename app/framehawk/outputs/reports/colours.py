"""The colours of all charts."""

CLASS_COLOURS = ("#2f6fb7", "#e8912d", "#3a9d6e", "#c8483f", "#8667b8", "#4db3c7", "#b58b2a", "#d674a8")
NO_VIDEO = "#8d95a1"
