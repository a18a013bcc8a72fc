"""The outputs that sum up whole inputs: events, counts by interval, heat map, workbook and page."""
