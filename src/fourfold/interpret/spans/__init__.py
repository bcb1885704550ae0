"""Tagged sentences, which are scored by the entities that their tags mark."""
