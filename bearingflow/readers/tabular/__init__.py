"""Signals in text files and workbooks.

`delimited` and `workbook` turn a file into a `grid` of cells. `blocks` finds the numbers in it,
`checks` their faults, `header` their names, and `statements` the facts around them. `table` makes
channels of all that.
"""
