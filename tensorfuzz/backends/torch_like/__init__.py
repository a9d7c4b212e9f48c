"""What PyTorch shares with OneFlow, which copies its API."""
