"""What the leading scheduler does: releases jobs, settles their reports and ends runs."""
