"""Improve a skill only by edits that prove themselves, after EviSkill."""
