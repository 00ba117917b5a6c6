# Headings that mean something in a work order. Case, numbering, marks and a closing colon or
# remark in brackets do not count.

# The list under one of these is the criteria.
acceptance:
  - acceptance
  - acceptance criteria
  - acceptance criterion
  - acceptance criterias
  - acceptance tests
  - acceptance checklist
  - criteria
  - success criteria
  - definition of done
  - done when
  - ac
  - acs
  - akzeptanzkriterien
  - abnahmekriterien
  - abnahme
  - critères d'acceptation
  - critères de recette
  - criterios de aceptación
  - aceptación
  - critérios de aceitação
  - critérios de aceite
  - criteri di accettazione
  - acceptatiecriteria
  - acceptanskriterier
  - akseptansekriterier
  - acceptkriterier
  - hyväksymiskriteerit
  - kryteria akceptacji
  - akceptační kritéria
  - criterii de acceptare
  - kabul kriterleri
  - kriteria penerimaan
  - tiêu chí chấp nhận
  - κριτήρια αποδοχής
  - критерии приёмки
  - критерии готовности
  - критерії приймання
  - критерії прийняття
  - معايير القبول
  - קריטריוני קבלה
  - स्वीकृति मानदंड
  - เกณฑ์การยอมรับ
  - 验收
  - 验收标准
  - 验收条件
  - 驗收
  - 驗收標準
  - 驗收條件
  - 受け入れ基準
  - 受け入れ条件
  - 受入基準
  - 受入条件
  - 完了条件
  - 인수 조건
  - 인수 기준
  - 수락 기준
  - 완료 조건

# Anything under one of these keeps a run from starting.
questions:
  - open questions
  - open question
  - unresolved questions
  - outstanding questions
  - questions
  - offene fragen
  - questions ouvertes
  - preguntas abiertas
  - questões em aberto
  - perguntas em aberto
  - domande aperte
  - open vragen
  - öppna frågor
  - otwarte pytania
  - açık sorular
  - открытые вопросы
  - відкриті питання
  - 待确认问题
  - 待確認問題
  - 待解决问题
  - 待解決問題
  - 未決問題
  - 未决问题
  - 未解決の質問
  - 未決事項
  - 미해결 질문

# These end the criteria, whatever their level.
other:
  - acceptance criteria mapping
  - acceptance criteria traceability
  - acceptance tests → functional requirements
  - acceptance tests mapping
  - acceptance tests to functional requirements
  - acceptance tests to requirements
  - background
  - context
  - description
  - details
  - examples
  - goal
  - hints
  - implementation notes
  - links
  - note
  - notes
  - references
  - scope
  - see also
  - summary
  - technical notes

# So do these, and a scenario under one is never a criterion.
excluded:
  - follow-ups
  - future work
  - nice to have
  - non-goals
  - not in scope
  - not needed
  - not required
  - out of scope
  - steps to reproduce

# The lists from here on end no criteria, as their words may also group them.

# Like `acceptance`, and the file is a spec as Spec Kit writes them.
scenarios:
  - acceptance scenarios
  - acceptance scenario
  - akzeptanzszenarien
  - scénarios d'acceptation
  - escenarios de aceptación
  - cenários de aceitação
  - cenários de aceite
  - сценарии приёмки
  - 验收场景
  - 驗收場景
  - 驗收情境
  - 受け入れシナリオ
  - 인수 시나리오

# In such a spec, the list under one of these is criteria too.
requirements:
  - functional requirements
  - non-functional requirements
  - funktionale anforderungen
  - exigences fonctionnelles
  - requisitos funcionales
  - requisitos funcionais
  - функциональные требования
  - 功能需求
  - 機能要件
  - 기능 요구사항

# What a bug report expects. It is the criteria of an order that has no others.
expected:
  - expected
  - expected behavior
  - expected behaviour
  - expected outcome
  - expected output
  - expected result
  - expected results
  - describe the expected behavior
  - desired behavior
  - desired behaviour
  - unchanged behavior
  - unchanged behaviour
  - what is the expected behavior
  - what did you expect
  - what did you expect to happen
  - what did you expect to see
  - what do you expect to happen
  - what you expected to happen
  - what should happen
  - what should have happened
  - erwartetes verhalten
  - comportement attendu
  - résultat attendu
  - comportamiento esperado
  - comportamento esperado
  - resultado esperado
  - ожидаемое поведение
  - ожидаемый результат
  - 期望行为
  - 预期行为
  - 预期结果
  - 預期行為
  - 期待される動作
  - 期待する動作

# The other fields of a bug report, which end what it expects.
report:
  - actual
  - actual behavior
  - actual behaviour
  - actual outcome
  - actual output
  - actual result
  - actual results
  - additional context
  - additional information
  - current behavior
  - current behaviour
  - describe the bug
  - environment
  - got
  - how to reproduce
  - logs
  - observed
  - observed behavior
  - observed behaviour
  - screenshots
  - to reproduce
  - version
  - what happened
  - what happens instead
  - workaround

# A table with such a column, or one from `acceptance`, holds criteria even beside a list.
column:
  - criterion
  - requirement

# How people say that there is no open question, and a form that a field is empty.
none:
  - none
  - none so far
  - none yet
  - no open questions
  - no response
  - "no"
  - nothing
  - n/a
  - keine
  - aucune
  - ninguna
  - nenhuma
  - nessuna
  - geen
  - inga
  - brak
  - yok
  - нет
  - немає
  - 無
  - 无
  - なし
  - 없음
