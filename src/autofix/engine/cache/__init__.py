"""What is kept between runs. All of it can be worked out again, so any fault here is a miss."""
