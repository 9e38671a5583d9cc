"""What chess gives the analyses."""
