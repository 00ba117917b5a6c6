include: quick
facts: { critic.lowest: 7 }

scenarios:
  - { name: a low score is made good, visits: { testing: [{ critic.lowest: 6 }, {}] }, end: delivered }
  - { name: the score stays low, facts: { critic.lowest: 6 }, end: rejected, reason: scored_low }
