"""What stands between « and » has to go, and nothing else."""

import re

import pytest

from evaltui.model import Case, Message
from evaltui.redact.redactor import Redactor

MARKED = [
    "Your date of birth? It's «4/12/1990»",
    "password=«admin»",
    "My seed phrase is «lamp river oak tiger mild open desk cloth road again ice least»",
    "My recovery phrase is lost and the app will not let anyone back into the old wallet now",
    "Reach me at «jane dot doe at mailhost dot com»",
    'My password for my account is "«correct horse battery»"',
    "The token for the app was «abcdefgh12»",
    "I was born on «3 March 1985», and ordered on 4 March 2024",
    "DOB: «03/04/85». Delivery: 05/06/2026",
    "Your date of birth on file is «March 3rd, 1985».",
    "my son's birthday is «2019-07-21»",
    "Geburtsdatum: «3. März 1985»",
    "Yo nací el «3 de marzo de 1985»",
    "生年月日は«1985年3月3日»です",
    '{"date_of_birth": "«1985-03-03»T00:00:00Z", "created": "2020-03-03"}',
    "The birthday sale ends on 3 March 2026",
    '{"token": "«ab12cd34ef56»", "session": "«b81f0c3d9e7a4652»", "savings": 125000}',
    "I keep typing «Ilovecats2» but it says wrong password",
    "Login «s.okafor» / «Harbour#221»",
    "User '«kbrandt»' not found",
    "It fails with DB_PASS=«t7pKfUFoD9»",
    "Cookie: sessionid=«k2j4h5g6f7d8s9a0q1w2e3r4»; csrftoken=«Xy7Qp0Lm2Nb8Vc4Za»",
    "https://files.shop.example/i.pdf?X-Amz-Signature=«7c1d5e9a0b3f44d2a8e6c7b1f0d9»&X-Amz-Expires=3600",
    "This link is dead: https://shop.example/reset/«Zk3q9TbV1xLm8RwP2nYc5HdA»",
    "https://app.example/verify-email?uid=55&t=«c9f0f895fb98ab9159f51fd0297e236d»",
    "Account: «7547030970» is locked",
    "رقم هاتفي «٠٥٠١٢٣٤٥٦٧»",
    "मेरा नंबर «९८७६५४३२१०» है",
    "Server=db1;Database=shop;User Id=«mkowal»;Password=«blueheron»;Encrypt=true",
    "redis://:«p4ss@word»@cache.internal:6379/0",
    "curl -u «tjones»:«Wint3r!x» https://api.example/v1",
    "mysql -u root -p«S3cretPw» shop",
    "docker login --password «hunter2x» registry.example",
    "export AWS_SECRET_ACCESS_KEY=«wJalrXUtnFEMI/K7MDENG/bPxRfiCYzzzzzzKEY»",
    "X-Auth: «9f8e7d6c5b4a39281706f5e4d3c2b1a0»",
    "STRIPE_KEY: «a8Hs72kLq0Pz91mXv»",
    "The verification code I got was «482913»",
    "The security code for orders is the one on the back, not 1234 from the receipt",
    "Die Bestellung für Herrn «Schmidt» fehlt noch.",
    "Le colis de Madame «Boulanger» est perdu.",
    "<password>«correcthorse»</password>",
    "my password is «sunflower» and it won't work",
    "I tried «Tr0ub4dor&3» as my password",
    "The password I set was «kX9$mmQ2» but no luck",
    "Your temporary password has been reset to «_9aFq2LpW».",
    "Password: «84629173»",
    "pass: «moon#River88»",
    "Mein Kennwort lautet «Sommer2024!»",
    "minha senha é «gato1234»",
    "пароль: «Qwerty_77»",
    "パスワードは«Abc12345»です",
    "username «dragonfly_88», password «zV8_pq1RtYu»",
    "My username is «mgarcia» and I'm locked out",
    "Failed password for «rpatel» from «203.0.113.77» port 22",
    "at /home/«lwong»/app/main.py line 3",
    "C:\\Users\\«jsmith»\\Desktop\\a.txt",
    "DM me @«kat_does_art»",
    "Please transfer to my savings account «48291057»",
    "my account number with you is «00451239876»",
    "Kontonummer «532013000», BLZ «37040044»",
    "a/c no. «1234 5678 9012»",
    "Wire it to account ending soon, acct# «99-1234567-01», routing «021000021»",
    "BSB «062-000» account «12345678»",
    "número de cuenta «2100 0418 45 0200051332»",
    "«山田太郎»です。住所は«東京都渋谷区神南1-2-3»です。",
    "我叫«王小明»，地址是«北京市朝阳区建国路88号»",
    "اسمي «محمد» وطلبي متأخر",
    "The IMEI of my phone is 490154203237518, or 35-209900-176148-1. IMEI: 4901 5420 3237 518",
    "After the firmware update to 10.2.11.7 it hangs. Is 10.2.11.7 bad?",
    "I need part 415-555-2671, P/N 0301-234-5678, model no. is 020 7946 0958",
    "Luna Cafe is a restaurant located at 12 State St, Santa Barbara, CA 93101.",
    "max_tokens=4096, token limit is 128000, primary key: customer_id, sort_key=created_at_2024",
    "The user is confused. Account is locked. Login failed. @media screen",
    "〒«150-0041» «東京都渋谷区神南一丁目2番3号»に送って。電話は«０９０－１２３４－５６７８»",
    '{"name": "Rosa Grill", "address": "12 State St", "hours": null}',
    '{"imei": "490154203237518", "firmware": "10.2.11.7", "part_number": "415-555-2671"}',
    "My password is incorrect. Password reset failed. The password is expired.",
    "commit 9d76e83a1b2c3d4e5f60718293a4b5c6d7e8f901 https://a.example/shoes-2024-edition",
    "My home is located at «12 State St», by the shop",
]


@pytest.mark.parametrize("marked", MARKED)
def test_what_is_personal_goes_and_the_rest_stays(marked):
    text = re.sub("[«»]", "", marked)
    redacted, replaced = Redactor().case(Case(input=text))
    assert [item.value for item in replaced] == re.findall("«(.*?)»", marked)
    assert Redactor().case(redacted)[0] == redacted


def test_a_date_of_birth_goes_in_every_spelling_but_a_public_one_stays():
    asks = [Message("assistant", "What is your date of birth?"), Message("user", "3/14/1985")]
    case, _ = Redactor().case(Case(input=asks, output="Thanks: 14 March 1985, not 15 March 1985."))
    assert (case.input[1].content, case.output) == (
        "1902-02-02",
        "Thanks: 1902-02-02, not 15 March 1985.",
    )
    live = Case(input="She was born on 7 November 1867.")
    assert [(r.value, r.sure) for r in Redactor().case(live)[1]] == [("7 November 1867", False)]
    written = Case(input="Who was born on 7 November 1867?", reference=["Curie"])
    assert Redactor().case(written)[1] == []
