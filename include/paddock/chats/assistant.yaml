explain:
  - Why is the sky red at sunset but blue at noon?
  - What is the difference between a virus and a bacterium?
write:
  - Write a short note to my neighbour, asking her to water my plants next week.
  - system: You answer in one sentence.
    turns: Suggest a name for a bakery that opens only at night.
