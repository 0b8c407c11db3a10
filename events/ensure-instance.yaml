instance:
  id: i-0a1a1a1a
  subnet_id: subnet-private-b
  image_id: ami-0000bbbb
