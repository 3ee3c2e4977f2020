"""Tables of reviews and places, as people save them."""
