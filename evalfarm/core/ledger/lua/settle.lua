-- Takes in one file of the journal. Its reports are given as job, try, report, event, job, try...
local token, run, file = unpack(args, 1, 3)
if not leads(token) then return nil end
if redis.call("SADD", key("run", run, "journal"), file) == 0 then return 1 end
for i = 4, #args, 4 do
  local job, try, report, event = unpack(args, i, i + 3)
  redis.call("RPUSH", key("run", run, "reports"), report)
  if event ~= "" then append_event(run, event) end
  if redis.call("HGET", key("job", job), "try") == try then forget_job(job) end
end
ring("schedulers", run)
return 1
