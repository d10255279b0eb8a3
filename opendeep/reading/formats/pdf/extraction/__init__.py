"""What runs in the process that holds pdfium, which is not thread-safe and cannot be interrupted."""
