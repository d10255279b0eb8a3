"""An evaluation's summary, spreadsheet and HTML report."""
