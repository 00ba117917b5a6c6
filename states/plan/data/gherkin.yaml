# The words that a scenario is written with. Each is a regular expression with no capturing group.
# Case does not count.

languages: [en, de, fr, es, pt, it, nl, ru, zh-CN, zh-TW, ja]

# Heads, which a colon or a number follows.
feature: [feature, ability, business need, funktionalität, funktion, fonctionnalité, característica,
          funcionalidade, funzionalità, functionaliteit, функция, 'функционал(?:ьность)?', 功能, 機能,
          フィーチャ]
rule: [rule, regel, règle, regla, regra, regola, правило, 规则, 規則, ルール]
background: [background, grundlage, hintergrund, vorbedingungen, contexte, antecedentes, contexto,
             cenário de fundo, contesto, achtergrond, предыстория, контекст, 背景]
scenario: ['scenario(?: outline| template)?', example, 'szenario(?:grundriss)?', beispiel,
           '(?:plan du )?scénario', exemple, '(?:esquema del )?escenario', ejemplo,
           '(?:esquema do )?cen[aá]rio', exemplo, schema dello scenario, esempio, abstract scenario,
           voorbeeld, сценарий, структура сценария, пример, '场景(?:大纲)?', '場景(?:大綱)?',
           'シナリオ(?:アウトライン|テンプレート)?']
examples: [examples, scenarios, beispiele, exemples, ejemplos, exemplos, esempi, voorbeelden,
           примеры, 例子, 例]

# Steps.
given: [given, angenommen, gegeben, '[ée]tant donnée?s?', soit, sachant, 'dad[oa]s?', 'dat[oaie]',
        gegeven, stel, дано, допустим, пусть, 假如, 假设, 假設, 假定, 前提]
when: [when, wenn, quand, lorsque, "lorsqu'", cuando, quando, als, wanneer, когда, если, 当, 當, もし]
then: [then, dann, alors, entonces, 'ent[aã]o', allora, dan, тогда, то, 那么, 那麼, ならば]
and: [and, but, und, aber, et, mais, y, pero, e, mas, ma, en, maar, и, но, 而且, 并且, 並且, 但是, かつ,
      しかし]
