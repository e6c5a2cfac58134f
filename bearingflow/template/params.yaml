# Everything that changes a result. Edit it here, or with `bearingflow run --set KEY=VALUE`.
data:
  label: label         # the column of recordings.csv to learn
  healthy: healthy     # the class that means "no fault"
  rate: 12000          # the common rate in Hz; a slower recording is refused
  encoding: utf-8-sig  # of text files

# Each is {column: [values]}. Left empty, the target is what has no label and the source the rest.
source: {load: [0, 1]}
target: {load: [3]}

windows:               # in samples at the common rate
  length: null         # default: the method's own
  hop: null            # default: no overlap, unless a role would have too few windows
  count: null          # windows per recording, in place of a hop

split:
  by: auto             # specimen, recording or time; auto takes the hardest that the data allows
  holdout: 0.5         # the labelled target's share that is kept for the test
  validation: 0.25     # the source's share that is kept for validation

transfer:
  shots: all           # labelled target windows per class that may be used: all, or a number

model:                 # any further key is a setting of the method
  name: auto
  search: default      # the method's own, or none, ga, bayes, random or grid
  trials: null         # the search's budget; default: its own

seed: 0
