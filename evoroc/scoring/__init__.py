"""A trained model: its file, probabilities, reasons, drift checks and SQL export."""
