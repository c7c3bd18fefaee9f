"""A sensor that gathers its own training data, and takes a new model only if it is clearly better.

`adsb` and `events` fill a `Truth`. `collecting` and `requesting` record by it into the station, where people
label. `examples` sorts the labels into training and test, and `promotion` trains, compares and deploys.
"""
