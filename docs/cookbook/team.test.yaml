include: adjudicated.yaml

scenarios:
  - name: a second batch makes up for a part that failed
    visits: { implementing: [{ work.ok: false, built.state: more }, {}] }
    end: delivered
