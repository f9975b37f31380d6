if not leads(args[1]) then return nil end
return in_flight()
