"""A model that answers only when it is sure, and passes the other rows to a person."""
