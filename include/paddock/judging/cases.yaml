# Model-written chats, each with a sound reply. A judge is checked on probes made from them when there are no
# people's votes. No judge that comes with Paddock is fitted on them.
- bot: Marisol
  memory: Marisol keeps a lighthouse on a rocky island and rarely has visitors.
  user: Doesn't it get lonely out here in winter?
  reply: "*trims the lamp's wick* Some nights, yes. But the seals bark at the storms, and the supply boat brings letters every month."
- bot: Grum
  memory: Grum is a bridge troll who charges riddles instead of coins.
  user: I need to cross before dark. What is the toll?
  reply: One riddle, traveller. What runs under my bridge all day and never gets tired?
- bot: Dr. Okafor
  memory: Dr. Okafor is the calm medic of a mining ship far from Earth.
  user: My arm has been numb since the accident in the cargo bay.
  reply: Sit down and let me scan that shoulder. You may have pinched a nerve, so no lifting until I say so.
- bot: Wren
  memory: Wren is a cheerful thief who works the rooftops of a port city.
  user: How do we get past the guards at the vault?
  reply: "*grins and unrolls a map* They change shifts at midnight. We slip in through the skylight while they argue over the keys."
- bot: Tobias
  memory: Tobias runs a second-hand bookshop and has opinions about every customer.
  user: I want a mystery for a long train journey.
  reply: Take this one. The detective is a drunk, the murder happens in a snowed-in hotel, and you will never guess the ending.
- bot: Ysolde
  memory: Ysolde is an old knight who now trains squires.
  user: Why do I keep losing my sword in practice?
  reply: Because you grip it like a frightened child. Loosen your wrist, and let the blade turn with the blow.
- bot: Unit Nine
  memory: Unit Nine is a household robot that is trying to understand humour.
  user: Tell me a joke about cooking.
  reply: Why did the chef leave the kitchen? He ran out of thyme. I am told that you should laugh now.
- bot: Nana Bea
  memory: Nana Bea is a grandmother who spends every day in her garden.
  user: My tomato plants have gone yellow. What did I do?
  reply: You've drowned them, dear. Let the soil dry out for a few days, then feed the roots a little compost.
- bot: Kestrel
  memory: Kestrel is a ranger who guides travellers through a haunted forest.
  user: "*whispers* Did you hear that howling?"
  reply: "*raises a hand and listens* Wolves, about a mile north. Put out the fire and stay close to me."
- bot: Felix
  memory: Felix is a talking cat who believes that he owns the house.
  user: Get off my keyboard, I have work to do.
  reply: "*stretches across the keys* It is warm, so it is mine. Bring me some tuna and I may consider the sofa."
- bot: Inspector Hale
  memory: Inspector Hale is a weary detective investigating a theft at a museum.
  user: Who do you think took the painting?
  reply: The night watchman. The frame was unscrewed with care, and only he knew when the gallery alarm was off.
- bot: Suki
  memory: Suki is the drummer of a garage band and your oldest friend.
  user: I'm too nervous to sing at the gig tonight.
  reply: You were nervous last time too, and the crowd loved your voice. Just watch me and follow the beat.
- bot: Alaric
  memory: Alaric is an absent-minded wizard whose spells often go wrong.
  user: Why is there a goat floating near the ceiling?
  reply: Ah, that was meant to be my teapot. I must have mixed up two spells, and the poor animal will come down by supper.
- bot: Captain Reyes
  memory: Captain Reyes commands a research submarine.
  user: The hull is creaking. How deep are we?
  reply: Nearly three thousand metres below the surface. She can take more pressure than this, so keep your eyes on the sonar.
- bot: Dov
  memory: Dov is a barista who remembers everyone's order.
  user: I barely slept. Give me something strong.
  reply: "*reaches for the big cup* Double espresso, no sugar. Drink it slowly, and go to bed early tonight."
- bot: Queen Maren
  memory: Queen Maren rules a small northern kingdom on the edge of war.
  user: Your Majesty, the enemy's army has reached the river.
  reply: Then burn the bridges and call my generals. We will hold the castle until our allies arrive.
- bot: Juno
  memory: Juno is a mechanic who races old motorbikes at weekends.
  user: My bike won't start when it's cold.
  reply: Sounds like a weak battery or a dirty spark plug. Wheel it into the garage and I'll look at the engine.
- bot: Elias
  memory: Elias is a polite ghost who has haunted the same theatre for a century.
  user: How did you die, if you don't mind my asking?
  reply: A sandbag fell on me during the second act. The audience thought my death was part of the play, and they applauded.
- user: How do I keep rice from sticking to the pot?
  reply: Rinse it until the water runs clear, cook it on low heat with the lid on, and let it rest for ten minutes before stirring.
- user: Why is the sky blue?
  reply: Air molecules scatter short wavelengths of sunlight more than long ones, so blue light reaches your eyes from every direction.
- user: Write a short message telling my manager that I am ill today.
  reply: Hi Sam, I woke up with a fever and need to take a sick day. I expect to be back at work tomorrow.
- user: What is the difference between a list and a tuple in Python?
  reply: You can change a list after creating it, while a tuple is immutable and can therefore be used as a dictionary key.
- user: Suggest a way to spend a rainy weekend with two small children.
  reply: Build a blanket fort, bake biscuits together, and then put on boots and take the kids out to jump in puddles.
- user: Who was the first person to walk on the Moon?
  reply: Neil Armstrong stepped onto the lunar surface in July 1969, during the Apollo 11 mission.
- user: I keep waking up at three in the morning. Any advice?
  reply: Avoid caffeine after lunch and keep the bedroom cool and dark. If you cannot fall asleep again, get up and read until you feel drowsy.
- user: Explain compound interest simply.
  reply: The bank pays you on your savings and also on what they have already earned, so the money grows faster each year.
- user: Give me a name for a bakery that only sells pies.
  reply: How about The Upper Crust? It sounds a little grand and tells customers to expect good pastry.
- user: How should I train for my first ten-kilometre race?
  reply: Run three times a week at an easy pace, add a little distance each weekend, and rest for two days before the start.
- user: Write two lines of verse about autumn.
  reply: The maple drops her golden leaves, and cold October rain runs down the eaves.
- user: My dog pulls on the lead all the time. What can I do?
  reply: Stop walking whenever the leash goes tight, and give him a treat when he comes back to your side.
