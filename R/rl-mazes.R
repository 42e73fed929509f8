# The classic mazes of the literature on classifier systems.

maze_layouts <- list(
  woods1 = c(
    "*****",
    "*****",
    "OOF**",
    "OOO**",
    "OOO**"
  ),
  woods2 = c(
    "******************************",
    "*QQF**QQF**OQF**QQG**OQG**OQF*",
    "*OOO**QOO**OQO**OOQ**QQO**QQQ*",
    "*OOQ**OQQ**OQQ**QQO**OOO**QQO*",
    "******************************",
    "******************************",
    "*QOF**QOG**QOF**OOF**OOG**QOG*",
    "*QQO**QOO**OOO**OQO**QQO**QOO*",
    "*QQQ**OOO**OQO**QOQ**QOQ**OQO*",
    "******************************",
    "******************************",
    "*QOG**QOF**OOG**OQF**OOG**OOF*",
    "*OOQ**OQQ**QQO**OQQ**QQO**OQO*",
    "*QQO**OOO**OQO**OOQ**OQQ**QQQ*",
    "******************************"
  ),
  maze4 = c(
    "OOOOOOOO",
    "O**O**FO",
    "OO**O**O",
    "OO*O**OO",
    "O******O",
    "OO*O***O",
    "O****O*O",
    "OOOOOOOO"
  ),
  maze5 = c(
    "OOOOOOOOO",
    "O******FO",
    "O**O*OO*O",
    "O*O*****O",
    "O***OO**O",
    "O*O*O**OO",
    "O*O**O**O",
    "O*****O*O",
    "OOOOOOOOO"
  ),
  maze6 = c(
    "OOOOOOOOO",
    "O*****OFO",
    "O**O*OO*O",
    "O*O*****O",
    "O***OO**O",
    "O*O*O**OO",
    "O*O*****O",
    "O*****O*O",
    "OOOOOOOOO"
  ),
  woods14 = c(
    "OOOOOOOOOOOOO",
    "OO***OOOO*OO*",
    "O*OOO*OO*O*O*",
    "O*OOO*O*OOO*O",
    "OFOOO*OO*OOOO",
    "OOOOOO**OOOOO"
  )
)
