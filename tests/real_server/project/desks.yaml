format: 1
name: desks
description: Use to send a passenger's message to the right desk.
sections:
  desks: |
    Messages about payments go to AMBER.
    Messages about timetables go to BIRCH.
