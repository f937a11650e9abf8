# Your own table: data=csv data.train=FILE data.target=COLUMN data.task=classification
_target_: ladon.train.Csv
train: ???
validation: null # a part of the training file
validation_fraction: 0.1
test: null
target: ???
task: ??? # classification or regression
features: null # all other columns but an index
ignore: [] # columns that are no features
categorical: [] # columns of categories that look like numbers, such as postcodes
missing: null # what stands for a missing value; null: NA, NaN and the like
delimiter: "," # a file with ; | or tabs is recognised too
decimal: null # . or ","; null: the one that each file shows
standardize: true
