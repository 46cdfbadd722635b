"""Foresee what trials will use and cost, from the cache and from earlier runs."""
