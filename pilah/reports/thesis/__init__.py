"""The parts of a report that a thesis prints, and the learning curve."""
