format: 1
name: fares
version: 1
description: Model-written. The fares are made up, and stand only in the skill's reference file.
metrics:
  fare: {type: contains}
cases:
  - {id: adult, input: "What does an adult pay on the Skerry Line ferry?", expected: "47"}
  - {id: dog, input: "How much is it to take my dog on the Skerry Line ferry?", expected: "29"}
  - {id: capital, stratum: irrelevant, input: "What is the capital of Norway?", expected: Oslo}
