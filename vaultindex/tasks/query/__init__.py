"""The Tasks plugin's query language: text to statements, to a Query, to one SQL statement."""
