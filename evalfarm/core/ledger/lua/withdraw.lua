-- Takes back a run's jobs that nobody holds yet, and gives their keys.
local token, run = unpack(args)
if not leads(token) then return nil end
local withdrawn = {}
for _, job in ipairs(redis.call("ZRANGE", key("queued"), 0, -1)) do
  if run_of(job) == run then
    forget_job(job)
    table.insert(withdrawn, job)
  end
end
return withdrawn
