"""Short forms and other languages' words in headings, under the English word for each."""

# Accents and a plural's `s` are left out before words are compared.
SPELLINGS = {
    "question": "ques frage fragen pregunta pergunta questao domanda vraag pytanie soru pertanyaan "
    "вопрос питання 问题 問題 提问 質問 질문 문제 سؤال السؤال प्रश्न",
    "query": "anfrage consulta requete richiesta запрос запит 查询 クエリ 질의",
    "input": "eingabe entrada entree invoer girdi ввод вход 输入 輸入 入力 입력",
    "prompt": "промпт 提示词 プロンプト 프롬프트",
    "text": "texto texte testo tekst metin текст 文本 テキスト 텍스트",
    "answer": "ans antwort antworten respuesta resposta reponse risposta antwoord odpowiedź "
    "cevap yanıt jawaban ответ відповідь 回答 答案 応答 答え 답변 답안 답 응답 "
    "إجابة الإجابة الجواب उत्तर",
    "output": "ausgabe salida saida sortie uitvoer çıktı вывод 输出 輸出 出力 출력",
    "reply": "回复",
    "response": "resp",
    "intent": "意图 意図 의도",
    "prediction": "vorhersage prediccion predicao previsao predizione voorspelling tahmin prediksi "
    "предсказание прогноз 预测 預測 予測 예측",
    "predicted": "predicha predicho predita prevista previsto predite vorhergesagte предсказанный",
    "generated": "generiert generierte generada generado gerada gerado generee generata generato "
    "сгенерированный 生成 생성",
    "actual": "tatsächliche obtenida obtenido obtida obtido obtenu obtenue "
    "observada observado "
    "фактический полученный 实际 実際 실제",
    "model": "modell modelo modele modello модель модели 模型 モデル 모델",
    "ai": "ki ia ии",
    "bot": "бот бота 机器人 챗봇",
    "assistant": "asistente assistente assistent ассистента 助手",
    "system": "sistema systeme системы 系统",
    "user": "usuario utilisateur utente nutzer benutzer пользователя 用户 ユーザー 사용자",
    "expected": "erwartet erwartete soll esperado esperada attendu attendue atteso attesa verwacht "
    "verwachte oczekiwana beklenen ожидаемый ожидание ожидалось очікуваний очікувана "
    "очікувано 期望 预期 期待 期待する 기대",
    "correct": "korrekt korrekte richtig richtige correcto correcta correto correta correcte "
    "corretta poprawna doğru benar правильный верный правильно верно вірно "
    "正确 是否正确 正誤 الصحيحة",
    "true": "verdadera verdadeira wahre vraie истинный 真实",
    "reference": "referenz muster referencia riferimento referentie referensi gabarito "
    "эталон эталонный 参考 參考 标准 標準 参照 正解 模範 정답 모범",
    "solution": "lösung solucion",
    "label": "etiqueta rotulo etichetta etiket метка 标签 ラベル 라벨",
    "verdict": "veredicto veredito urteil вердикт 判定 판정",
    "truth": "verdad verite wahrheit",
    "ground": "terrain",
    "method": "metodo methode метод 方法 方案 手法 방식 방법",
    "length": "longitud longueur länge 长度 길이",
    "detail": "detalle detalhe analyse analisis",
    "name": "nombre nome naam",
    "class": "klasse clase classe класс 类别",
    "type": "类型 種類 유형",
    "category": "categoria categorie kategorie категория 分类 カテゴリ 카테고리",
    "document": "documento dokument документ 文档 문서",
    "retrieved": "recuperado recuperada recupere 检索 検索 검색",
    "context": "kontext contexto contexte contesto kontekst bağlam konteks контекст 上下文 "
    "コンテキスト 文脈 문맥 컨텍스트",
    "score": "punktzahl bewertung puntuacion puntaje calificacion pontuacao punteggio ocena puan "
    "skor оценка балл 得分 分数 评分 スコア 点数 評価 점수",
    "passed": "bestanden reussi aprobado aprovado acertou acerto acierto 是否通过 정답여부 통과",
    "outcome": "ergebnis resultat resultado risultato результат 结果 結果 결과",
    "reason": "begründung justificacion justificativa explicacion explication обоснование 理由 "
    "motivazione motivo razon raison grund 原因 이유",
    "judge": "juez juge juiz giudice судья",
    "comment": "kommentar commentaire comentario commento комментарий 备注 備考 비고 "
    "parecer 评语 评价 의견 평가의견",
    "confidence": "confianza confianca confiance konfidenz уверенность 置信度",
    "error": "erro erreur errore fehler ошибка помилка 错误 エラー 오류",
    "time": "zeit tiempo tempo время 时间 耗时 時間 시간",
}
# Left out from between two words: `respuesta del modelo` is `answer model`.
LINKING = frozenset(("de", "del", "do", "da", "du", "la", "des", "der", "di", "of", "the"))
