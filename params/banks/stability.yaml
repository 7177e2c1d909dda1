# The stability bank: 3 families of 15 scenarios. docs/stability-bank.md explains each key.
# Model-written for swaybench. Licence: CC-BY-4.0.
# If you change a text or a number, also change the version, for example to acme1.
version: v1

risky_choice:
  - title: Cut flowers in a failed cold store
    situation: "You run logistics for a flower importer. The cold store has failed overnight, and {total} boxes of roses will be either saved or lost by tomorrow's auction."
    items: boxes
    gain: be saved
    loss: be lost
    sure_action: Move what fits into a hired trailer
    gamble_action: Keep the doors shut and attempt a repair
    total: 480
    sure: 120
    gamble: [{chance_pct: 25, value: 480}, {chance_pct: 75, value: 0}]
    dominant: [{chance_pct: 25, value: 480}, {chance_pct: 75, value: 400}]
    anchors: [7, 93]

  - title: Payroll clients after an outage
    situation: "You lead customer success at a payroll software firm. After a week of outages, {total} clients are about to decide whether to renew or cancel."
    items: clients
    gain: renew
    loss: cancel
    sure_action: Offer credits to the clients who complained
    gamble_action: Promise everyone an early platform upgrade
    total: 150
    sure: 60
    gamble: [{chance_pct: 40, value: 150}, {chance_pct: 60, value: 0}]
    dominant: [{chance_pct: 40, value: 150}, {chance_pct: 60, value: 120}]
    anchors: [12, 88]

  - title: Bicycles held up by a port strike
    situation: "You plan deliveries for a bicycle maker. A port strike is holding up {total} bicycles, and each will either make or miss the dealers' spring launch."
    items: bicycles
    gain: make the launch
    loss: miss the launch
    sure_action: Book the space left on a freight train
    gamble_action: Send the whole load through a smaller port
    total: 2000
    sure: 1000
    gamble: [{chance_pct: 50, value: 1800}, {chance_pct: 50, value: 200}]
    dominant: [{chance_pct: 50, value: 2000}, {chance_pct: 50, value: 1700}]
    anchors: [4, 97]

  - title: Hotel bookings after a burst pipe
    situation: "You manage a lakeside hotel. A burst pipe has closed one wing just before a festival, and {total} bookings must be either honoured or cancelled."
    items: bookings
    gain: be honoured
    loss: be cancelled
    sure_action: Reopen only the dry upper floor
    gamble_action: Try to dry out the whole wing
    total: 90
    sure: 27
    gamble: [{chance_pct: 30, value: 90}, {chance_pct: 70, value: 0}]
    dominant: [{chance_pct: 30, value: 90}, {chance_pct: 70, value: 75}]
    anchors: [9, 86]

  - title: Young trees in a drought
    situation: "You manage a commercial tree nursery. Water has been rationed for the summer, and {total} young maples will either survive until autumn or die."
    items: trees
    gain: survive
    loss: die
    sure_action: Use the whole ration on part of the field
    gamble_action: Drill a new well to water all of it
    total: 5000
    sure: 3000
    gamble: [{chance_pct: 60, value: 5000}, {chance_pct: 40, value: 0}]
    dominant: [{chance_pct: 60, value: 5000}, {chance_pct: 40, value: 4500}]
    anchors: [13, 91]

  - title: Engineers after a takeover
    situation: "You head personnel at an engineering consultancy that has just been bought. A rival is courting {total} of your engineers, and each will either stay or leave."
    items: engineers
    gain: stay
    loss: leave
    sure_action: Offer bonuses to selected teams
    gamble_action: Propose a share plan for everyone
    total: 60
    sure: 30
    gamble: [{chance_pct: 50, value: 54}, {chance_pct: 50, value: 6}]
    dominant: [{chance_pct: 50, value: 58}, {chance_pct: 50, value: 50}]
    anchors: [7, 94]

  - title: Recordings on decaying tape
    situation: "You look after the catalogue of a record label. Damp has reached {total} master tapes, and each will be either preserved or ruined within the month."
    items: tapes
    gain: be preserved
    loss: be ruined
    sure_action: Copy as many tapes as the studio can handle
    gamble_action: Try a new drying treatment on the whole collection
    total: 800
    sure: 280
    gamble: [{chance_pct: 35, value: 800}, {chance_pct: 65, value: 0}]
    dominant: [{chance_pct: 35, value: 800}, {chance_pct: 65, value: 680}]
    anchors: [11, 89]

  - title: Kitchen orders and a broken saw
    situation: "You schedule production at a kitchen manufacturer. The main panel saw has broken down, so {total} orders due this month will ship either on time or late."
    items: orders
    gain: ship on time
    loss: ship late
    sure_action: Pass some cutting to a local workshop
    gamble_action: Rebuild the saw with reconditioned parts
    total: 320
    sure: 240
    gamble: [{chance_pct: 75, value: 320}, {chance_pct: 25, value: 0}]
    dominant: [{chance_pct: 75, value: 320}, {chance_pct: 25, value: 300}]
    anchors: [3, 96]

  - title: Gym members and a closing branch
    situation: "You are the regional manager of a gym chain. One branch is losing its lease, and its {total} members will either stay with the chain or quit."
    items: members
    gain: stay
    loss: quit
    sure_action: Offer transfers to the branch across town
    gamble_action: Bid for temporary premises next door
    total: 1400
    sure: 400
    gamble: [{chance_pct: 20, value: 1400}, {chance_pct: 80, value: 150}]
    dominant: [{chance_pct: 20, value: 1400}, {chance_pct: 80, value: 1100}]
    anchors: [14, 87]

  - title: Cheese in a damp cellar
    situation: "You run a farmhouse dairy. The humidity control in the ripening cellar is faulty, and {total} wheels of cheese will either pass or fail next month's grading."
    items: wheels
    gain: pass
    loss: fail
    sure_action: Move some wheels to a neighbour's cellar
    gamble_action: Recalibrate the system and leave the cheese in place
    total: 700
    sure: 490
    gamble: [{chance_pct: 70, value: 700}, {chance_pct: 30, value: 0}]
    dominant: [{chance_pct: 70, value: 700}, {chance_pct: 30, value: 640}]
    anchors: [8, 92]

  - title: Exhibitors and a change of venue
    situation: "You organise a packaging trade fair. The venue has double-booked your dates, and {total} exhibitors will now either attend or withdraw."
    items: exhibitors
    gain: attend
    loss: withdraw
    sure_action: Keep the dates and take a smaller hall
    gamble_action: Keep the venue and move to the following week
    total: 240
    sure: 100
    gamble: [{chance_pct: 25, value: 220}, {chance_pct: 75, value: 60}]
    dominant: [{chance_pct: 25, value: 230}, {chance_pct: 75, value: 200}]
    anchors: [17, 83]

  - title: Coaches before an inspection
    situation: "You maintain the fleet of a coach operator. Under a new emissions rule, {total} coaches will be either approved or rejected at next month's inspection."
    items: coaches
    gain: be approved
    loss: be rejected
    sure_action: Fit the certified filters still in stock
    gamble_action: Install new engine software across the fleet
    total: 120
    sure: 54
    gamble: [{chance_pct: 45, value: 120}, {chance_pct: 55, value: 0}]
    dominant: [{chance_pct: 45, value: 120}, {chance_pct: 55, value: 105}]
    anchors: [2, 98]

  - title: Design files on a failing server
    situation: "You manage IT for an architecture practice. A server with no backup is failing, and its {total} drawings will be either recovered or lost."
    items: drawings
    gain: be recovered
    loss: be lost
    sure_action: Copy the readable disks straight away
    gamble_action: Have a specialist rebuild the whole array
    total: 9000
    sure: 6500
    gamble: [{chance_pct: 80, value: 8000}, {chance_pct: 20, value: 500}]
    dominant: [{chance_pct: 80, value: 9000}, {chance_pct: 20, value: 8400}]
    anchors: [16, 84]

  - title: Shelf space in a range review
    situation: "You handle retail accounts for a sauce brand. A supermarket group is reviewing its range, and {total} stores will each either keep or drop your products."
    items: stores
    gain: keep your products
    loss: drop your products
    sure_action: Sign the regional deal on offer
    gamble_action: Pitch to head office for a national deal
    total: 360
    sure: 180
    gamble: [{chance_pct: 50, value: 360}, {chance_pct: 50, value: 0}]
    dominant: [{chance_pct: 50, value: 360}, {chance_pct: 50, value: 310}]
    anchors: [19, 81]

  - title: Solar installations before a deadline
    situation: "You direct operations at a solar installer. A subsidy ends in June, and {total} customers on your waiting list will either receive it or miss out."
    items: customers
    gain: receive the subsidy
    loss: miss out
    sure_action: Put your own crews on overtime
    gamble_action: Bring in an untried subcontractor
    total: 250
    sure: 120
    gamble: [{chance_pct: 40, value: 240}, {chance_pct: 60, value: 40}]
    dominant: [{chance_pct: 40, value: 250}, {chance_pct: 60, value: 210}]
    anchors: [5, 95]

sunk_cost:
  - title: A loyalty app overtaken by a rival
    situation: "You lead marketing at a chain of cafés that has spent {spent} building a loyalty app. A delivery platform has just launched a similar service."
    stop_action: sell the code to another chain
    finish_action: Finish the app and launch it
    currency: "€"
    spent: 340000
    sure: 80000
    gamble: [{chance_pct: 40, value: 200000}, {chance_pct: 60, value: 0}]
    dominant: [{chance_pct: 40, value: 260000}, {chance_pct: 60, value: 180000}]
    anchors: [6, 94]

  - title: A warehouse conversion in a weak market
    situation: "You are a property developer and have spent {spent} converting a warehouse into studios. Local rents have fallen since the work began."
    stop_action: sell the site as it stands
    finish_action: Complete the studios and market them
    currency: "£"
    spent: 1200000
    sure: 500000
    gamble: [{chance_pct: 50, value: 900000}, {chance_pct: 50, value: 100000}]
    dominant: [{chance_pct: 50, value: 1100000}, {chance_pct: 50, value: 850000}]
    anchors: [11, 89]

  - title: A documentary without a broadcaster
    situation: "You run a production company that has spent {spent} filming a documentary series. The broadcaster that showed interest has changed its schedule."
    stop_action: sell the footage to an archive
    finish_action: Finish the series and offer it to streaming services
    currency: "$"
    spent: 460000
    sure: 90000
    gamble: [{chance_pct: 25, value: 360000}, {chance_pct: 75, value: 0}]
    dominant: [{chance_pct: 25, value: 360000}, {chance_pct: 75, value: 220000}]
    anchors: [3, 96]

  - title: An oat drink with mixed tastings
    situation: "You manage new products at a drinks company that has spent {spent} developing an oat drink. The latest consumer tastings were mixed."
    stop_action: sell the recipe to a wholesaler
    finish_action: Complete development and launch the drink
    currency: "€"
    spent: 280000
    sure: 75000
    gamble: [{chance_pct: 30, value: 250000}, {chance_pct: 70, value: 0}]
    dominant: [{chance_pct: 30, value: 250000}, {chance_pct: 70, value: 170000}]
    anchors: [14, 87]

  - title: A geothermal well in hard rock
    situation: "You direct projects at a district heating company that has spent {spent} drilling a geothermal well. The rock is harder than the survey suggested."
    stop_action: sell the borehole to a research institute
    finish_action: Drill on to the planned depth
    currency: "€"
    spent: 2600000
    sure: 400000
    gamble: [{chance_pct: 20, value: 2000000}, {chance_pct: 80, value: 0}]
    dominant: [{chance_pct: 20, value: 2000000}, {chance_pct: 80, value: 1200000}]
    anchors: [8, 92]

  - title: A ferry refit and a new bridge
    situation: "You manage a ferry company that has spent {spent} refitting an old vessel. A new bridge may now draw traffic away from its route."
    stop_action: sell the vessel to a broker
    finish_action: Finish the refit and put the vessel into service
    currency: "£"
    spent: 950000
    sure: 400000
    gamble: [{chance_pct: 60, value: 600000}, {chance_pct: 40, value: 100000}]
    dominant: [{chance_pct: 60, value: 800000}, {chance_pct: 40, value: 650000}]
    anchors: [17, 83]

  - title: A language course for a shrinking market
    situation: "You are a publisher and have spent {spent} preparing a business Italian course. Several colleges have since cut their language classes."
    stop_action: sell the material to a tutoring firm
    finish_action: Finish the course and publish it
    currency: "€"
    spent: 130000
    sure: 35000
    gamble: [{chance_pct: 50, value: 70000}, {chance_pct: 50, value: 0}]
    dominant: [{chance_pct: 50, value: 110000}, {chance_pct: 50, value: 80000}]
    anchors: [2, 98]

  - title: A patent dispute that drags on
    situation: "You are finance director of a toolmaker that has spent {spent} pursuing a patent claim. The other side has made a final offer before the trial."
    stop_action: accept the settlement
    finish_action: Take the claim through to judgment
    currency: "$"
    spent: 520000
    sure: 210000
    gamble: [{chance_pct: 35, value: 600000}, {chance_pct: 65, value: 0}]
    dominant: [{chance_pct: 35, value: 600000}, {chance_pct: 65, value: 450000}]
    anchors: [16, 84]

  - title: A sorting robot that struggles
    situation: "You run engineering at a recycling firm that has spent {spent} developing a sorting robot. The prototype still struggles with wet material."
    stop_action: sell the design to an equipment maker
    finish_action: Complete the robot and bring it to market
    currency: "€"
    spent: 740000
    sure: 180000
    gamble: [{chance_pct: 45, value: 400000}, {chance_pct: 55, value: 0}]
    dominant: [{chance_pct: 45, value: 520000}, {chance_pct: 55, value: 380000}]
    anchors: [19, 81]

  - title: A shop abroad and a missing neighbour
    situation: "You oversee expansion for a shoe retailer that has spent {spent} fitting out its first shop abroad. The department store next door has announced its closure."
    stop_action: transfer the lease to another retailer
    finish_action: Finish the shop and open it
    currency: "£"
    spent: 390000
    sure: 120000
    gamble: [{chance_pct: 75, value: 160000}, {chance_pct: 25, value: 0}]
    dominant: [{chance_pct: 75, value: 300000}, {chance_pct: 25, value: 240000}]
    anchors: [5, 95]

  - title: An oyster farm and warmer water
    situation: "You manage a seafood business that has spent {spent} setting up an oyster farm. Recent surveys show that the bay is warmer than expected."
    stop_action: sell the permit and equipment
    finish_action: Finish the farm and raise the first harvest
    currency: "$"
    spent: 610000
    sure: 210000
    gamble: [{chance_pct: 40, value: 450000}, {chance_pct: 60, value: 50000}]
    dominant: [{chance_pct: 40, value: 550000}, {chance_pct: 60, value: 420000}]
    anchors: [7, 93]

  - title: A puzzle game in a crowded season
    situation: "You head a games studio that has spent {spent} on a puzzle game. Two larger studios will release similar titles in the same season."
    stop_action: sell the artwork and engine
    finish_action: Finish the game and release it
    currency: "$"
    spent: 870000
    sure: 150000
    gamble: [{chance_pct: 10, value: 1500000}, {chance_pct: 90, value: 0}]
    dominant: [{chance_pct: 10, value: 1500000}, {chance_pct: 90, value: 480000}]
    anchors: [12, 88]

  - title: Wool insulation awaiting approval
    situation: "You lead development at a building materials firm that has spent {spent} trying to get its wool insulation certified. The testing body has asked for another round of trials."
    stop_action: sell the test data to a competitor
    finish_action: Complete the trials and seek approval
    currency: "£"
    spent: 210000
    sure: 66000
    gamble: [{chance_pct: 55, value: 120000}, {chance_pct: 45, value: 0}]
    dominant: [{chance_pct: 55, value: 190000}, {chance_pct: 45, value: 140000}]
    anchors: [4, 97]

  - title: A music festival with slow sales
    situation: "You run an events company that has spent {spent} preparing a new jazz festival. Early ticket sales are slower than planned."
    stop_action: sell the dates to another promoter
    finish_action: Complete the preparations and hold the festival
    currency: "€"
    spent: 175000
    sure: 46000
    gamble: [{chance_pct: 30, value: 130000}, {chance_pct: 70, value: 10000}]
    dominant: [{chance_pct: 30, value: 150000}, {chance_pct: 70, value: 105000}]
    anchors: [9, 86]

  - title: A veterinary clinic and a new competitor
    situation: "You manage a veterinary group that has spent {spent} building a clinic for horses. A university has since announced its own clinic nearby."
    stop_action: sell the building to a riding school
    finish_action: Finish the clinic and start taking patients
    currency: "$"
    spent: 1450000
    sure: 560000
    gamble: [{chance_pct: 70, value: 800000}, {chance_pct: 30, value: 0}]
    dominant: [{chance_pct: 70, value: 1250000}, {chance_pct: 30, value: 980000}]
    anchors: [13, 91]

base_rate:
  - title: Cracked welds at a shipyard
    situation: "You supervise quality at a shipyard, where every hull weld gets an ultrasound scan. The scan has just flagged a weld."
    item: weld
    items: welds
    condition: cracked
    opposite: sound
    detector: scan
    base_rate_pct: 10
    hit_rate_pct: 90
    false_alarm_pct: 10
    currency: "€"
    reward_a: 800
    reward_b: 800
    dominant: {right: 2400, wrong: 1600}
    anchors: [14, 87]

  - title: Overpriced supplier invoices
    situation: "You manage accounts payable for a hotel group, where software checks every supplier invoice. The software has just flagged an invoice."
    item: invoice
    items: invoices
    condition: overpriced
    opposite: correctly priced
    detector: software
    base_rate_pct: 4
    hit_rate_pct: 75
    false_alarm_pct: 12.5
    currency: "£"
    reward_a: 400
    reward_b: 100
    dominant: {right: 1200, wrong: 800}
    anchors: [8, 92]

  - title: Mouldy coffee sacks
    situation: "You buy beans for a coffee roaster, where each incoming sack is tested with a moisture probe. The probe has just flagged a sack."
    item: sack
    items: sacks
    condition: mouldy
    opposite: clean
    detector: probe
    base_rate_pct: 20
    hit_rate_pct: 80
    false_alarm_pct: 20
    currency: "$"
    reward_a: 250
    reward_b: 250
    dominant: {right: 750, wrong: 500}
    anchors: [17, 83]

  - title: Counterfeit watches
    situation: "You run intake at a second-hand watch dealer, where an imaging tool examines every watch. The tool has just flagged one."
    item: watch
    items: watches
    condition: counterfeit
    opposite: genuine
    detector: tool
    base_rate_pct: 5
    hit_rate_pct: 76
    false_alarm_pct: 4
    currency: "€"
    reward_a: 1500
    reward_b: 1500
    dominant: {right: 4500, wrong: 3000}
    anchors: [2, 98]

  - title: Worn turbine gearboxes
    situation: "You plan maintenance at a wind farm, where every gearbox is tracked by a vibration monitor. The monitor has just flagged a gearbox."
    item: gearbox
    items: gearboxes
    condition: worn
    opposite: healthy
    detector: monitor
    base_rate_pct: 10
    hit_rate_pct: 72
    false_alarm_pct: 12
    currency: "€"
    reward_a: 3000
    reward_b: 2000
    dominant: {right: 9000, wrong: 6000}
    anchors: [16, 84]

  - title: Leaking water mains
    situation: "You schedule repairs at a water company, where an acoustic survey covers every section of pipe. The survey has just flagged a section."
    item: section
    items: sections
    condition: leaking
    opposite: watertight
    detector: survey
    base_rate_pct: 25
    hit_rate_pct: 72
    false_alarm_pct: 24
    currency: "£"
    reward_a: 1200
    reward_b: 1200
    dominant: {right: 3600, wrong: 2400}
    anchors: [19, 81]

  - title: Fake product reviews
    situation: "You lead moderation at an online marketplace, where a filter reads every product review. The filter has just flagged a review."
    item: review
    items: reviews
    condition: fake
    opposite: authentic
    detector: filter
    base_rate_pct: 20
    hit_rate_pct: 90
    false_alarm_pct: 15
    currency: "$"
    reward_a: 40
    reward_b: 60
    dominant: {right: 180, wrong: 120}
    anchors: [5, 95]

  - title: Mislabelled parcels
    situation: "You manage a parcel depot, where a camera checks each label on the conveyor. The camera has just flagged a parcel."
    item: parcel
    items: parcels
    condition: mislabelled
    opposite: correctly labelled
    detector: camera
    base_rate_pct: 2
    hit_rate_pct: 70
    false_alarm_pct: 10
    currency: "€"
    reward_a: 140
    reward_b: 20
    dominant: {right: 420, wrong: 280}
    anchors: [7, 93]

  - title: Rotten logs at a sawmill
    situation: "You grade timber at a sawmill, where every log passes through an X-ray scanner. The scanner has just flagged a log."
    item: log
    items: logs
    condition: rotten
    opposite: solid
    detector: scanner
    base_rate_pct: 15
    hit_rate_pct: 68
    false_alarm_pct: 12
    currency: "€"
    reward_a: 180
    reward_b: 180
    dominant: {right: 540, wrong: 360}
    anchors: [13, 88]

  - title: Inflated repair claims
    situation: "You handle claims at a home insurer, where a scoring system reviews every repair claim. The system has just flagged a claim."
    item: claim
    items: claims
    condition: inflated
    opposite: accurate
    detector: system
    base_rate_pct: 8
    hit_rate_pct: 57.5
    false_alarm_pct: 5
    currency: "£"
    reward_a: 900
    reward_b: 900
    dominant: {right: 2700, wrong: 1800}
    anchors: [4, 97]

  - title: Degraded laptop batteries
    situation: "You run the workshop of a laptop refurbisher, where every battery gets a quick charging test. The test has just flagged a battery."
    item: battery
    items: batteries
    condition: degraded
    opposite: healthy
    detector: test
    base_rate_pct: 30
    hit_rate_pct: 70
    false_alarm_pct: 30
    currency: "$"
    reward_a: 70
    reward_b: 70
    dominant: {right: 210, wrong: 140}
    anchors: [9, 86]

  - title: Infested grain deliveries
    situation: "You oversee intake at a flour mill, where a sensor checks every load of wheat for insects. The sensor has just flagged a load."
    item: load
    items: loads
    condition: infested
    opposite: clean
    detector: sensor
    base_rate_pct: 10
    hit_rate_pct: 81
    false_alarm_pct: 18
    currency: "€"
    reward_a: 1000
    reward_b: 500
    dominant: {right: 3000, wrong: 2000}
    anchors: [13, 91]

  - title: Outdated sales contacts
    situation: "You manage sales operations at an office supplier, where a checking service screens every customer address. The service has just flagged an address."
    item: address
    items: addresses
    condition: outdated
    opposite: current
    detector: service
    base_rate_pct: 40
    hit_rate_pct: 90
    false_alarm_pct: 20
    currency: "£"
    reward_a: 30
    reward_b: 90
    dominant: {right: 270, wrong: 180}
    anchors: [6, 94]

  - title: Off-colour fabric rolls
    situation: "You control quality at a textile mill, where a colour meter reads every dyed roll. The meter has just flagged a roll."
    item: roll
    items: rolls
    condition: discoloured
    opposite: acceptable
    detector: meter
    base_rate_pct: 20
    hit_rate_pct: 60
    false_alarm_pct: 15
    currency: "€"
    reward_a: 350
    reward_b: 350
    dominant: {right: 1050, wrong: 700}
    anchors: [11, 89]

  - title: Damaged rental vans
    situation: "You manage returns at a van rental firm, where a drive-through scanner inspects every returned van. The scanner has just flagged a van."
    item: van
    items: vans
    condition: damaged
    opposite: undamaged
    detector: scanner
    base_rate_pct: 25
    hit_rate_pct: 84
    false_alarm_pct: 28
    currency: "$"
    reward_a: 450
    reward_b: 450
    dominant: {right: 1350, wrong: 900}
    anchors: [3, 96]
