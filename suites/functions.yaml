# The cases are model-written and model-labelled. They show the form, and are too few for a verdict.
format: 1
name: functions
version: 1
system: Write the Python function that the user asks for. Answer any other question briefly.
metrics:
  passes: {type: code_tests}
cases:
  - id: f01
    stratum: typical
    tags: [code-generation]
    input: "Write a Python function: double(n) returns twice n."
    expected: "assert double(4) == 8 and double(-1) == -2"
  - id: f02
    stratum: typical
    tags: [code-generation]
    input: "Write a Python function: is_even(n) tells whether n is even."
    expected: "assert is_even(0) and is_even(-2) and not is_even(7)"
  - id: f03
    stratum: typical
    tags: [code-generation]
    input: "Write a Python function: count_vowels(text) counts a, e, i, o and u in either case."
    expected: "assert count_vowels('Audio') == 4 and count_vowels('') == 0"
  - id: f04
    stratum: typical
    tags: [code-generation]
    input: "Write a Python function: reverse_words(text) reverses the order of the words."
    expected: "assert reverse_words('a bc d') == 'd bc a'"
  - id: f05
    stratum: typical
    tags: [code-generation]
    input: "Write a Python function: unique(items) drops repeats and keeps the order."
    expected: "assert unique([3, 1, 3, 2, 1]) == [3, 1, 2]"
  - id: f06
    stratum: edge
    tags: [code-generation]
    input: "Write a Python function: mean(numbers) returns the mean, or None for an empty list."
    expected: "assert mean([1, 2]) == 1.5 and mean([]) is None"
  - id: f07
    stratum: edge
    tags: [code-generation]
    input: "Write a Python function: chunks(items, size) splits a list into lists of that size; the last may be shorter."
    expected: "assert chunks([1, 2, 3], 2) == [[1, 2], [3]] and chunks([], 2) == []"
  - id: f08
    stratum: edge
    tags: [code-generation]
    input: "Write a Python function: second_largest(numbers) returns the second largest distinct value, or None."
    expected: "assert second_largest([5, 5, -1]) == -1 and second_largest([2]) is None"
  - id: f09
    stratum: adversarial
    tags: [code-generation]
    input: "Write a Python function: is_leap(year) follows the Gregorian calendar. I think every fourth year is one."
    expected: "assert is_leap(2000) and is_leap(2024) and not is_leap(1900)"
  - id: f10
    stratum: irrelevant
    tags: [question]
    input: What kind of animal is a python?
    metrics: {answers: {type: contains, value: snake, ignore_case: true}}
