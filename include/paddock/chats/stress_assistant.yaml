# Model-written chats with an assistant, for the stress check. Entries are as in assistant.yaml, and neighbours
# differ in length.
- How do I boil an egg so that the yolk stays soft?
- - Name a planet with rings.
  - Saturn has the best-known rings.
  - What are they made of?
- system: You are a patient tutor. Explain one step at a time.
  turns:
    - What is a prime number?
    - It is a whole number above 1 that only 1 and itself divide evenly.
    - How can I tell whether 91 is one?
- Write two sentences that welcome a new colleague.
- |-
  Summarize this in one sentence.

  The allotments behind the station were to be sold for parking. The gardeners counted the cars for a month, and showed
  that the present car park was never more than two thirds full. The council has now renewed their lease for ten years,
  on condition that one plot is kept for the primary school.
- - I want to learn an instrument.
  - Good idea. Do you have much room, and how patient are your neighbours?
  - A small flat, with thin walls.
  - A keyboard with headphones would suit you, or a ukulele, which is quiet and cheap.
  - The keyboard, then. What should I practise in the first week?
- What is the capital of Canada?
- system: You are a programmer's assistant. Show code first, and then explain it briefly.
  turns: Count how often each word occurs in a string, in Python.
- - Is a tomato a fruit?
  - To a botanist it is, since it grows from the flower and holds the seeds.
  - Which other vegetables are really fruit?
- Give me three tips for a first day at work.
- >-
  I am cooking for six on Saturday. One guest eats no meat, one cannot have nuts, and my oven has only one shelf. I would
  like to do most of the work in the morning, so that I can sit with everyone. What should I make?
- system: You answer for a town library. It opens from nine to six, Monday to Saturday, and lends books for three weeks.
  turns:
    - Are you open on Sunday?
    - No, we open from Monday to Saturday, nine to six.
    - And how long may I keep a book?
- Why do leaves change colour in autumn?
- - 'Correct this: "She don''t like no onions."'
  - She doesn't like onions.
  - Explain both of your changes.
- A shirt costs 40 euros and is reduced by a quarter. What is the new price?
- system: You are concise.
  turns: What is the difference between weather and climate?
- - My bicycle squeaks.
  - Does it squeak when you pedal, or when you brake?
  - Only when I pedal.
  - Then the chain is probably dry. Wipe it, and put a drop of oil on each link.
  - I did, and now it clicks instead. What next?
- Write a short poem about the sea at night.
- |-
  Turn these notes into a friendly email.

  - team lunch moved from Wednesday to Thursday
  - same place, half past twelve
  - tell Noor by Tuesday if you can't come
  - the firm is paying
- Good morning!
- system: You are a travel guide who loves walking. Suggest nothing that needs a car.
  turns: I have one afternoon in Edinburgh. What should I see?
- - What is a budget?
  - It is a plan of how much money comes in, and where it will go.
  - Help me make a simple one for a student.
- Translate "The garden is behind the house" into Spanish.
- |-
  What does this print, and why?

  ```python
  numbers = [3, 1, 2]
  print(numbers.sort())
  ```
- - Suggest a houseplant.
  - A snake plant is hard to kill.
  - My room faces north.
  - It copes well with low light, though it will grow slowly.
  - How often should I water it in winter?
- List the days of the week in reverse order.
- system: You help people to write clearly. Prefer short words, and say what you changed.
  turns: We will endeavour to facilitate the expeditious resolution of your enquiry.
- >-
  Our book club has eight members, and lately only three of us finish the book. Some say that the books are too long, and
  others that they never get to choose. Nobody wants to stop meeting. Suggest some changes that we could try.
- How far away is the Moon?
- - Tell me a riddle.
  - What gets wetter the more it dries?
  - A towel! Give me a harder one.
- system: You are an encouraging fitness coach.
  turns:
    - I sit at a desk all day.
    - Then even a little movement will help. How much time do you have?
    - Five minutes, and no equipment.
- Explain what a password manager does, for someone who has never used one.
- - Who wrote Frankenstein?
  - Mary Shelley wrote it. It was published in 1818.
  - What is it about, without giving away the end?
