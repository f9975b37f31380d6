local token, run, event = unpack(args)
if not leads(token) then return nil end
append_event(run, event)
ring("schedulers", run)
return 1
