# Your own table: data=csv data.train=FILE data.target=COLUMN data.task=classification
_target_: ladon.train.Csv
train: ???
validation: null # a part of the training file
validation_fraction: 0.1
test: null
target: ???
task: ??? # classification or regression
features: null # all other columns
delimiter: ","
standardize: true
