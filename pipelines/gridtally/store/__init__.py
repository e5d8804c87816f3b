"""The store: immutable Parquet parts, a manifest per run, and the views that make tables of them."""
