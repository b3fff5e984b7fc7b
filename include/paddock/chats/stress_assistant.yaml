- How do I boil an egg so that the yolk stays soft?
- system: You are a patient tutor.
  turns: What is a prime number?
- - Name a planet with rings.
  - Saturn has the best-known rings.
  - What are they made of?
