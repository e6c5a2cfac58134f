"""The tables of recordings and machines, as people type and save them."""
