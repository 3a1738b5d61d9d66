"""The functions of Bases. Importing this package declares them all."""

from vaultindex.bases.functions import aggregates, dates, general, links, lists, numbers, texts

__all__ = ["aggregates", "dates", "general", "links", "lists", "numbers", "texts"]
