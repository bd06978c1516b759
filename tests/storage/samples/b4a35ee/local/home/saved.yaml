melange:
  plugins:
    far:
      consent: Faraway
version: 1
