"""Signals in text files and workbooks.

`delimited` and `workbook` turn a file into a `grid` of cells, and `bulk` speeds that up for long
text. `blocks` finds the numbers in the grid, `checks` their faults, `header` their names, and
`statements` the facts around them. `table` makes channels of all that.
"""
