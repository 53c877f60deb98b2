Prints a line of small letters in capitals

,----------                 read a byte and compare it with a newline
[
  >++[<----------->-]<.     take off 22 more and print it
  ,----------
]
++++++++++.                 end the line
